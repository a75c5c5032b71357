-- Put one part in place of a bucket's last parts. A full Redis allows it: the first write frees.
local field, expected, kept, part = unpack(ARGV, 2, 5)
local version, _, documents, shared, written_at = entry(field)
if version ~= expected then return 0 end

if kept == '0' then redis.call('UNLINK', KEYS[7]) else redis.call('LTRIM', KEYS[7], 0, kept - 1) end
redis.call('RPUSH', KEYS[7], part)
put_entry(field, successor(version), kept + 1, documents + 0, shared + 0, written_at)
revise()
return 1
