-- Begins a new epoch, with the given rules, unless the present epoch is another.
local format, epoch, new_epoch, rules = unpack(ARGV)
local head = redis.call('HMGET', KEYS[1], 'format', 'epoch')
if (head[1] or format) ~= format or (head[2] or '') ~= epoch then return 0 end

-- Deleting first gets this into a full Redis, in which `forget` and `reset` must work.
redis.call('HDEL', KEYS[1], 'epoch')
redis.call('HSET', KEYS[1], 'format', format, 'epoch', new_epoch, 'rules', rules)
return 1
