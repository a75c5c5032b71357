-- Put before each script. Lua does not roll back, so every script checks before its first write.
local meta, index, domains, fingerprints, offsets, tallies = unpack(KEYS, 1, 6)
local nonce = ARGV[1]

-- Redis's Lua cannot unpack 8,000 values. The number is even, so that pairs stay together.
local AT_ONCE = 4000

local function in_chunks(command, key, values, first, last, each)
  for start = first, last, AT_ONCE do
    local reply = redis.call(command, key, unpack(values, start, math.min(start + AT_ONCE - 1, last)))
    if each and not each(reply) then return false end
  end
  return true
end

-- A hash of the old version too, since a rolled-back store may be sent the same nonce again.
local function successor(version)
  return string.sub(redis.sha1hex((version or '') .. nonce), 1, 16)
end

local function revise()
  redis.call('HSET', meta, 'revision', successor(redis.call('HGET', meta, 'revision')))
end

-- A bucket's entry: version, parts, documents, shared, written_at.
local function entry(field)
  local stored = redis.call('HGET', index, field) or ' 0 0 0 0'
  return string.match(stored, '^(%x*) (%d+) (%d+) (%d+) (%S+)$')
end

local function put_entry(field, ...)
  redis.call('HSET', index, field, string.format('%s %d %d %d %s', ...))
end

-- After the six hashes come each bucket's parts and the fingerprints that it owns.
for place, key in ipairs(KEYS) do
  redis.call(place <= 6 and 'HLEN' or 'LLEN', key) -- fails now on a key of another type
end
