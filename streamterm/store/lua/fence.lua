-- Begins a new epoch, with the given rules, unless the present epoch is another.
local format, epoch, new_epoch, rules = unpack(ARGV)
local head = redis.call('HMGET', KEYS[1], 'format', 'epoch')
if is_later(head[1], format) or (head[2] or '') ~= epoch then return 0 end

even_if_full() -- `forget` and `reset` must work there
redis.call('HSET', KEYS[1], 'format', format, 'epoch', new_epoch, 'rules', rules)
return 1
