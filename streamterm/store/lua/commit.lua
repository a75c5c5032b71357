-- Makes one Change, atomically. Every check comes before the first write.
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
  local values = {}
  for i = 1, tonumber(ARGV[cursor]) do values[i] = ARGV[cursor + i] end
  cursor = cursor + #values + 1
  return values
end
local moves = section()       -- partition, expected offset, new offset
local removed = section()     -- id, entry
local present = section()     -- fingerprint
local dead_parts = section()  -- id
local dead_blobs = section()  -- key
local dead_prints = section() -- fingerprint
local added = section()       -- id, entry
local new_blobs = section()   -- key, data
local set_prints = section()  -- fingerprint, value
local growth = section()      -- domain, change in its number of parts
local amounts = section()     -- tally, amount

local function all(values, are_there)
  for i = 1, #values do
    if (values[i] ~= false) ~= are_there then return false end
  end
  return true
end

for _, key in ipairs(KEYS) do redis.call('HLEN', key) end -- fails now on a key of another type
local head = redis.call('HMGET', meta, 'format', 'epoch', 'revision', 'arrivals')
if is_later(head[1], format) or (head[2] or '') ~= epoch then return 'epoch' end
local new_offsets = {}
for i = 1, #moves, 3 do
  if (redis.call('HGET', offsets, moves[i]) or '') ~= moves[i + 1] then return 'offsets' end
  table.insert(new_offsets, moves[i])
  table.insert(new_offsets, moves[i + 2])
end
for i = 1, #removed, 2 do
  if redis.call('HGET', catalog, removed[i]) ~= removed[i + 1] then return 'parts' end
end
if not (all(read(fingerprints, new), false) and all(read(fingerprints, present), true)) then
  return 'fingerprints'
end

if tonumber(arrivals) < tonumber(head[4] or 0) then arrivals = head[4] end
local new_head = {'format', format, 'arrivals', arrivals}
if #removed + #added > 0 then
  -- The old revision goes into the hash, since a rolled-back store may be sent this nonce again.
  new_head[5], new_head[6] = 'revision', sub(redis.sha1hex((head[3] or '') .. nonce), 1, 16)
end
local function totals(key, changes)
  for i = 2, #changes, 2 do
    -- As text, since Redis 7.2.0 to 7.2.4 would write a round number as 1e+8.
    changes[i] = string.format('%d', changes[i] + (redis.call('HGET', key, changes[i - 1]) or 0))
  end
  return {key, changes}
end

-- A change that frees memory gets into a full Redis, and any other is refused whole.
if #removed + #dead_prints > 0 then even_if_full() end
local refusal = write_all({
  {meta, new_head},
  {blobs, new_blobs},
  {catalog, added},
  {fingerprints, claimed, old = {}},
  {fingerprints, set_prints},
  totals(domains, growth),
  totals(tallies, amounts),
  {offsets, new_offsets},
})
if refusal then return refusal end

-- Deletions come last, since they cannot be undone, and no lack of memory refuses them.
delete(catalog, dead_parts)
delete(blobs, dead_blobs)
delete(fingerprints, dead_prints)
for i = 2, #growth, 2 do
  if tonumber(growth[i]) <= 0 then redis.call('HDEL', domains, growth[i - 1]) end
end
return 'committed'
