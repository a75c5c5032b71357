-- Moves one bucket of format 1 into a part, unless its entry has changed or another has moved it.
local index, parts, owned, catalog, blobs, fingerprints = unpack(KEYS)
local field, old_entry, id, entry, stamp, blob_values = unpack(ARGV, 1, 6)
if redis.call('HGET', index, field) ~= old_entry then return 0 end

local counters, stamped = {}, {}
for i = 1, tonumber(blob_values) do counters[i] = ARGV[6 + i] end
for i = 7 + #counters, #ARGV do
  local value = redis.call('HGET', fingerprints, ARGV[i])
  if value and (value ~= '' or #ARGV[i] == 16) then
    table.insert(stamped, ARGV[i])
    table.insert(stamped, value .. stamp)
  end
end

even_if_full()
local refusal = write_all({{blobs, counters}, {catalog, {id, entry}}, {fingerprints, stamped}})
if refusal then return refusal end
redis.call('HDEL', index, field)
redis.call('UNLINK', parts, owned)
return 1
