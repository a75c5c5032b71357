-- Deletes the first ARGV[1] names, then sets each pair of a name and a value that follows them.
-- Notes are small, and the lists are published through them, so a full Redis must take them.
local deleted = tonumber(ARGV[1])
even_if_full()
for i = 2, deleted + 1 do redis.call('HDEL', KEYS[1], ARGV[i]) end
for i = deleted + 2, #ARGV, 2 do redis.call('HSET', KEYS[1], ARGV[i], ARGV[i + 1]) end
