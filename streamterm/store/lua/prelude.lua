-- Every script begins with this.

-- A full Redis refuses a script's first write if that takes memory, and no later one. A script
-- that must get through begins with this deletion of nothing.
local function even_if_full() redis.call('HDEL', KEYS[1], '\0') end

-- Says whether a later release has written the store. Format 1 is migrated before any write.
local function is_later(stored, format) return stored and stored ~= '2' and stored ~= format end

-- Redis's Lua cannot unpack 8,000 values. The number is even, so that pairs stay together.
local AT_ONCE = 4000
local function chunks(values)
  local last = 0
  return function()
    if last == #values then return nil end
    local first = last + 1
    last = math.min(last + AT_ONCE, #values)
    return first, last
  end
end

local function delete(key, fields)
  for first, last in chunks(fields) do redis.call('HDEL', key, unpack(fields, first, last)) end
end

local function read(key, fields)
  local values = {}
  for first, last in chunks(fields) do
    local reply = redis.call('HMGET', key, unpack(fields, first, last))
    for i = 1, #reply do values[first + i - 1] = reply[i] end
  end
  return values
end

-- Takes back the first `count` writes. Deleting what was new makes room to restore the rest.
local function undo(writes, count)
  local restored = {}
  for n = count, 1, -1 do
    local write, new = writes[n], {}
    for i = 1, #write[2] / 2 do
      local field, old = write[2][2 * i - 1], write.old[i]
      if old then table.insert(restored, {write[1], field, old}) else table.insert(new, field) end
    end
    delete(write[1], new)
  end
  for _, value in ipairs(restored) do redis.pcall('HSET', unpack(value)) end
end

-- Makes all the writes, or else none and returns the server's refusal. Lua does not roll back.
-- A write is a key with a list of fields and values, and `old = {}` if those are known to be new.
local function write_all(writes)
  for n, write in ipairs(writes) do
    local key, values = write[1], write[2]
    if not write.old then
      local fields = {}
      for i = 1, #values / 2 do fields[i] = values[2 * i - 1] end
      write.old = read(key, fields)
    end
    for first, last in chunks(values) do
      local reply = redis.pcall('HSET', key, unpack(values, first, last))
      if type(reply) == 'table' then
        undo(writes, first > 1 and n or n - 1)
        return reply
      end
    end
  end
end

