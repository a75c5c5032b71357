-- Changes the store's format and its rules, unless another process has changed the format already.
local old, new, rules = unpack(ARGV)
if redis.call('HGET', KEYS[1], 'format') ~= old then return end

redis.call('HDEL', KEYS[1], 'format') -- first, so that a full Redis takes the rest
redis.call('HSET', KEYS[1], 'format', new, 'rules', rules)
