-- Deletes all the keys after the first, which is `meta`, unless the epoch differs.
local epoch, revision = unpack(ARGV)
if (redis.call('HGET', KEYS[1], 'epoch') or '') ~= epoch then return 0 end

even_if_full()
redis.call('HSET', KEYS[1], 'revision', revision)
redis.call('UNLINK', unpack(KEYS, 2))
return 1
