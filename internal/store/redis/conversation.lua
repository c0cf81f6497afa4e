-- A conversation is a hash, with :inbox, :outbox, :journal and :pending beside
-- it. A bot's queue scores each of its conversations by when it can next be
-- claimed, and due_bots scores each bot no later than the head of its queue.
local channel, replica, bot, id = ARGV[1], ARGV[2], ARGV[3], ARGV[4]
local queue = prefix .. 'queue:' .. bot
local ids = prefix .. 'ids:' .. bot
local conversation = prefix .. 'c:' .. bot .. ':' .. id

-- announce tells the other replicas, if given a channel, of a time sooner than any they know.
local function announce(due)
  if call('ZADD', due_bots, 'LT', 'CH', digits(due), bot) == 1 and channel ~= '' then
    redis.pcall('PUBLISH', channel, string.format('%s %s %d %s', replica, prefix, delay(due), bot))
  end
  return delay(due)
end

-- refusal checks the token and call number of a write under a lease. A call
-- that its sender gave up on can arrive after a later commit, and must not
-- undo it.
local function refusal(state)
  if state[1] ~= ARGV[5] or state[2] ~= '1' then
    return redis.error_reply('STALE lease')
  elseif tonumber(ARGV[6]) < tonumber(state[3]) then
    return redis.error_reply('LATE write, overtaken by a commit')
  end
end

local function fence(...)
  return call('HMGET', conversation, 'token', 'held', 'call', ...)
end
