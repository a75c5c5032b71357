-- Deletes all the keys after the first, which is `meta`, unless the epoch differs.
local epoch, revision = unpack(ARGV)
if (redis.call('HGET', KEYS[1], 'epoch') or '') ~= epoch then return 0 end

redis.call('UNLINK', unpack(KEYS, 2))
redis.call('HSET', KEYS[1], 'revision', revision)
return 1
