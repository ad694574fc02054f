-- Commits a change if Redis is still as its writer expects, by queueing its pieces for apply.lua.
--
-- KEYS   pending, staged, head, changes, lease, then the hashes that `expected` names, and remembered
-- ARGV   1 the checks, as MessagePack; 2… the last piece's header and body, if there is a change
-- Reply  'ok'; 'pending' or 'leased' (try again); 'lost', 'moved', 'behind' or 'remembered' (the copy is out of date)

local pending, staged, head, changes, lease = unpack(KEYS)
local checks = cmsgpack.unpack(ARGV[1])

if redis.call('EXISTS', pending) == 1 then return 'pending' end
if (redis.call('GET', lease) or checks.lease) ~= checks.lease then return 'leased' end

-- The last change that the writer saw must still be there: ids alone repeat after a rollback.
local is_behind = (redis.call('HGET', head, 'token') or '') ~= checks.token
if is_behind then
  local seen = redis.call('XRANGE', changes, checks.id, checks.id)[1]
  if checks.is_exclusive or not seen or seen[2][2] ~= checks.token then return 'lost' end
end
if redis.call('LLEN', staged) ~= checks.staged then return 'lost' end

for key, entries in pairs(checks.expected) do
  for name, text in pairs(entries) do
    if (redis.call('HGET', checks.prefix .. key, name) or '') ~= text then return 'moved' end
  end
end
if is_behind and checks.has_totals then return 'behind' end -- they would undo what others have counted
for id, revision in pairs(checks.revisions) do
  local entry = redis.call('HGET', checks.prefix .. 'remembered', id) or '[0'
  if tonumber(string.match(entry, '%d+')) ~= revision then return 'remembered' end
end

-- A full Redis judges a script by its first write. It refuses HSET, and allows DEL, which lets a repair make room.
if checks.is_exclusive then redis.call('DEL', pending) else redis.call('HSET', head, 'checked', 1) end
if checks.staged > 0 then
  redis.call('RENAME', staged, pending)
  redis.call('PERSIST', pending)
end
if ARGV[2] then redis.call('RPUSH', pending, ARGV[2], ARGV[3]) end
return 'ok'
