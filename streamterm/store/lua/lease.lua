-- Takes, renews or gives up a lease.
local holder, milliseconds = ARGV[1], ARGV[2]
if (redis.call('GET', KEYS[1]) or holder) ~= holder then return 0 end

-- Deleting first gets the scorer into a full Redis, which only the scorer can make room in.
redis.call('DEL', KEYS[1])
if milliseconds ~= '0' then redis.call('SET', KEYS[1], holder, 'PX', milliseconds) end
return 1
