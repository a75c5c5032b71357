-- Moves one bucket of format 1 into a part, unless its entry has changed or another has moved it.
local index, parts, owned, catalog, blobs, fingerprints = unpack(KEYS)
local field, old_entry, id, entry, stamp, blob_values = unpack(ARGV, 1, 6)
if redis.call('HGET', index, field) ~= old_entry then return 0 end

redis.call('HDEL', index, field)
redis.call('UNLINK', parts, owned)
redis.call('HSET', catalog, id, entry)
for i = 7, 6 + blob_values, 2 do redis.call('HSET', blobs, ARGV[i], ARGV[i + 1]) end
for i = 7 + blob_values, #ARGV do
  local value = redis.call('HGET', fingerprints, ARGV[i])
  if value and (value ~= '' or #ARGV[i] == 16) then
    redis.call('HSET', fingerprints, ARGV[i], value .. stamp)
  end
end
return 1
