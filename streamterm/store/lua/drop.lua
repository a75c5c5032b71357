-- Forget a bucket and its fingerprints. A full Redis allows it: the first write frees.
local field, expected, domain = unpack(ARGV, 2, 4)
if entry(field) ~= expected then return 0 end

redis.call('HDEL', index, field)
for _, joined in ipairs(redis.call('LRANGE', KEYS[8], 0, -1)) do
  local keys, start = {}, 1
  while start <= #joined do
    local length = string.byte(joined, start)
    keys[#keys + 1] = string.sub(joined, start + 1, start + length)
    start = start + length + 1
  end
  in_chunks('HDEL', fingerprints, keys, 1, #keys)
end
redis.call('UNLINK', KEYS[7], KEYS[8])
if redis.call('HINCRBY', domains, domain, -1) <= 0 then redis.call('HDEL', domains, domain) end
revise()
return 1
