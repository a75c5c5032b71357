-- Makes one Change, atomically. Lua does not roll back, so every check comes before the first write.
local meta, catalog, blobs, domains, fingerprints, offsets, tallies = unpack(KEYS)
local format, epoch, nonce, arrivals, sizes, joined = unpack(ARGV, 1, 6)

-- The claimed fingerprints and their values come end to end, with two bytes for each one's size.
-- As arguments of their own, they would take three times as long. Each must still be new.
local claimed, new, at = {}, {}, 0
local byte, sub = string.byte, string.sub
for i = 1, #sizes / 4 do
  local a, b, c, d = byte(sizes, 4 * i - 3, 4 * i)
  local middle = at + 256 * a + b
  local key = sub(joined, at + 1, middle)
  at = middle + 256 * c + d
  new[i], claimed[2 * i - 1], claimed[2 * i] = key, key, sub(joined, middle + 1, at)
end

-- After those six values, ARGV has sections that each start with their length.
local cursor = 7
local function section()
  local first, last = cursor + 1, cursor + ARGV[cursor]
  cursor = last + 1
  return {first = first, last = last}
end
local moves = section()       -- partition, expected offset, new offset
local removed = section()     -- id, entry
local present = section()     -- fingerprint
local dead_blobs = section()  -- key
local dead_prints = section() -- fingerprint
local added = section()       -- id, entry
local new_blobs = section()   -- key, data
local set_prints = section()  -- fingerprint, value
local growth = section()      -- domain, change in its number of parts
local amounts = section()     -- tally, amount

-- Redis's Lua cannot unpack 8,000 values. The number is even, so that pairs stay together.
local AT_ONCE = 4000
local function whole(values) return {first = 1, last = #values, values = values} end
local function in_chunks(command, key, range, check)
  for start = range.first, range.last, AT_ONCE do
    local stop = math.min(start + AT_ONCE - 1, range.last)
    local reply = redis.call(command, key, unpack(range.values or ARGV, start, stop))
    if check and not check(reply) then return false end
  end
  return true
end
local function all(are_there)
  return function(values)
    for i = 1, #values do
      if (values[i] ~= false) ~= are_there then return false end
    end
    return true
  end
end

for _, key in ipairs(KEYS) do redis.call('HLEN', key) end -- fails now on a key of another type
local head = redis.call('HMGET', meta, 'format', 'epoch', 'revision', 'arrivals')
if (head[1] or format) ~= format or (head[2] or '') ~= epoch then return 'epoch' end
for i = moves.first, moves.last, 3 do
  if (redis.call('HGET', offsets, ARGV[i]) or '') ~= ARGV[i + 1] then return 'offsets' end
end
for i = removed.first, removed.last, 2 do
  if redis.call('HGET', catalog, ARGV[i]) ~= ARGV[i + 1] then return 'parts' end
end
if not (in_chunks('HMGET', fingerprints, whole(new), all(false))
  and in_chunks('HMGET', fingerprints, present, all(true))) then
  return 'fingerprints'
end

-- A full Redis refuses a script's first write if that takes memory, and no later one. Deletions
-- come first, so a change that frees memory gets through, and any other is refused whole.
for i = removed.first, removed.last, 2 do redis.call('HDEL', catalog, ARGV[i]) end
in_chunks('HDEL', blobs, dead_blobs)
in_chunks('HDEL', fingerprints, dead_prints)
redis.call('HSET', meta, 'format', format)
in_chunks('HSET', catalog, added)
in_chunks('HSET', blobs, new_blobs)
in_chunks('HSET', fingerprints, whole(claimed))
in_chunks('HSET', fingerprints, set_prints)
for i = growth.first, growth.last, 2 do
  if redis.call('HINCRBY', domains, ARGV[i], ARGV[i + 1]) <= 0 then
    redis.call('HDEL', domains, ARGV[i])
  end
end
if removed.first < removed.last or added.first < added.last then
  -- The old revision goes into the hash, since a rolled-back store may be sent this nonce again.
  redis.call('HSET', meta, 'revision', string.sub(redis.sha1hex((head[3] or '') .. nonce), 1, 16))
end
if tonumber(arrivals) > tonumber(head[4] or 0) then redis.call('HSET', meta, 'arrivals', arrivals) end
for i = amounts.first, amounts.last, 2 do redis.call('HINCRBY', tallies, ARGV[i], ARGV[i + 1]) end
for i = moves.first, moves.last, 3 do redis.call('HSET', offsets, ARGV[i], ARGV[i + 2]) end
return 'committed'
