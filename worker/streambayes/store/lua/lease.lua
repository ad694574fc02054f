-- Takes, renews or gives up the lease.
--
-- KEYS   lease
-- ARGV   1 the holder's token; 2 for how many seconds, or 0 to give it up
-- Reply  1, or 0 if someone else holds it

if (redis.call('GET', KEYS[1]) or ARGV[1]) ~= ARGV[1] then return 0 end
redis.call('DEL', KEYS[1]) -- as the first write, it lets the next into a full Redis
if ARGV[2] ~= '0' then redis.call('SET', KEYS[1], ARGV[1], 'EX', ARGV[2]) end
return 1
