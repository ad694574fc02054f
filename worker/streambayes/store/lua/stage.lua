-- Holds one piece of a large change until commit.lua takes them all. They expire if it never does.
--
-- KEYS   staged, and a key that never exists
-- ARGV   1 header; 2 body; 3 '1' for a repair, which may write to a full Redis

if ARGV[3] == '1' then redis.call('DEL', KEYS[2]) end -- a full Redis judges a script by its first write
redis.call('RPUSH', KEYS[1], ARGV[1], ARGV[2])
redis.call('EXPIRE', KEYS[1], 120)
