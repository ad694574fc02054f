-- Applies the next piece of the committed change, and tells the other workers. Anyone may call it, any number of times.
--
-- KEYS   pending, head, changes, then the hashes that the piece's header names
-- ARGV   1 the header; 2 the keys' prefix; 3 how many bytes of changes to keep
-- Reply  the next header or '', then, if the piece was applied: its id, its token and the token before it

local pending, head, changes = unpack(KEYS)
local header, prefix = ARGV[1], ARGV[2]
local function next_header() return redis.call('LINDEX', pending, 0) or '' end
if next_header() ~= header then return { next_header() } end

-- Lua does not roll back, so whatever could fail is tried first.
for index = 4, #KEYS do redis.call('HLEN', KEYS[index]) end
local last_id, last_token = unpack(redis.call('HMGET', head, 'id', 'token'))
redis.call('XLEN', changes)
if redis.acl_check_cmd then -- since Redis 7
  for _, call in ipairs({
    { 'HINCRBY', head, 'a', 0 }, { 'HSET', head, 'a', 0 }, { 'HDEL', head, 'a' }, { 'EXISTS', head },
    { 'DEL', changes }, { 'XADD', changes, '*', 'a', 0 },
  }) do
    if not redis.acl_check_cmd(unpack(call)) then return redis.error_reply('NOPERM this user may not run ' .. call[1]) end
  end
end

local body = redis.call('LPOP', pending, 2)[2] -- as the first write, it lets the rest into a full Redis
local totals, counted = {}, 0
for _, part in ipairs(cmsgpack.unpack(body)) do
  local name, are_added, entries, deleted = unpack(part)
  local key = prefix .. name
  if are_added then
    for index = 1, #entries, 2 do
      local total = redis.call('HINCRBY', key, entries[index], entries[index + 1])
      if total <= 0 then
        total = 0
        if name == 'classes' and redis.call('EXISTS', prefix .. 'class:' .. entries[index]) == 1 then
          redis.call('HSET', key, entries[index], 0) -- this hash is how a class's counts are found
        else
          redis.call('HDEL', key, entries[index])
        end
      end
      counted = counted + 1
      totals[counted] = total
    end
  elseif name ~= 'lessons' then -- which are only passed on
    for first = 1, #entries, 4000 do redis.call('HSET', key, unpack(entries, first, math.min(first + 3999, #entries))) end
    for first = 1, #deleted, 4000 do redis.call('HDEL', key, unpack(deleted, first, math.min(first + 3999, #deleted))) end
  end
end

-- A change's id is the number of bytes written up to it, so trimming by id bounds the stream's size.
if not last_id then redis.call('DEL', changes) end
local packed, token = cmsgpack.pack(totals), cjson.decode(header).token
local id = string.format('%d', (last_id or 0) + #body + #packed + 200)
local oldest = string.format('%d', math.max(0, id - ARGV[3]))
redis.call('XADD', changes, 'MINID', oldest, id .. '-0', 'token', token, 'after', last_token or '', 'body', body, 'totals', packed)
redis.call('HSET', head, 'id', id, 'token', token)
if next_header() == '' then redis.call('HSET', head, 'whole_id', id, 'whole_token', token) end
return { next_header(), id, token, last_token or '' }
