-- Changes the store's format and its rules, unless another process has changed the format already.
local old, new, rules = unpack(ARGV)
if redis.call('HGET', KEYS[1], 'format') ~= old then return end

even_if_full()
redis.call('HSET', KEYS[1], 'format', new, 'rules', rules)
