-- One batch, atomically. After four values, ARGV has sections that each start with their length.
local format, analysis, now = unpack(ARGV, 2, 4)
local cursor = 5
local function section()
  local first, last = cursor + 1, cursor + ARGV[cursor]
  cursor = last + 1
  return first, last
end
local first_move, last_move = section()         -- partition, expected, new
local first_tally, last_tally = section()       -- name, amount
local first_relied, last_relied = section()     -- fingerprint
local first_new, last_new = section()           -- fingerprint, value
local first_addition, last_addition = section() -- field, domain, documents, shared, part, owned

local stored = redis.call('HMGET', meta, 'format', 'analysis')
if (stored[1] or format) ~= format or (stored[2] or analysis) ~= analysis then
  return 'incompatible'
end

for i = first_move, last_move, 3 do
  if (redis.call('HGET', offsets, ARGV[i]) or '') ~= ARGV[i + 1] then return 'offsets' end
end

local function all(present)
  return function(values)
    for i = 1, #values do
      if (values[i] ~= false) ~= present then return false end
    end
    return true
  end
end
local new = {}
for i = first_new, last_new, 2 do new[#new + 1] = ARGV[i] end
if not in_chunks('HMGET', fingerprints, new, 1, #new, all(false))
  or not in_chunks('HMGET', fingerprints, ARGV, first_relied, last_relied, all(true)) then
  return 'fingerprints'
end

-- A full Redis refuses this first write, or else none of them.
redis.call('HSET', meta, 'format', format, 'analysis', analysis)
in_chunks('HSET', fingerprints, ARGV, first_new, last_new)
local key = 7
for i = first_addition, last_addition, 6 do
  local field, domain, documents, shared, part, owned = unpack(ARGV, i, i + 5)
  local version, parts, old_documents, old_shared = entry(field)
  if version == '' then redis.call('HINCRBY', domains, domain, 1) end
  put_entry(field, successor(version), parts + 1, old_documents + documents, old_shared + shared, now)
  redis.call('RPUSH', KEYS[key], part)
  redis.call('RPUSH', KEYS[key + 1], owned)
  key = key + 2
end
if key > 7 then revise() end
for i = first_tally, last_tally, 2 do redis.call('HINCRBY', tallies, ARGV[i], ARGV[i + 1]) end
for i = first_move, last_move, 3 do redis.call('HSET', offsets, ARGV[i], ARGV[i + 2]) end
return 'committed'
