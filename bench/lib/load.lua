-- Posts one body, with a fresh id wherever it says @ID@, and counts only correct responses.
local threads = {}
function setup(thread) table.insert(threads, thread) end

function init(args)
  local file = assert(io.open(args[1]))
  local body = file:read("*a")
  file:close()
  expected = args[2]
  right, wrong, id = 0, 0, 1000000000
  -- Every id has ten digits, so the request is formatted once.
  local whole = wrk.format("POST", nil, nil, (body:gsub("@ID@", "@@@@ID@@@@", 1)))
  local from, to = whole:find("@@@@ID@@@@", 1, true)
  head, tail = whole:sub(1, (from or 0) - 1), to and whole:sub(to + 1)
end

function request()
  id = id + 1
  return tail and head .. id .. tail or head
end

function response(status, _, body)
  -- Searching all of a long answer would make wrk the slowest part, so its end is tried first.
  local found = body:find(expected, -2000, true) or body:find(expected, 1, true)
  if status == 200 and found then right = right + 1 else wrong, sample = wrong + 1, body end
end

function done(summary, latency)
  local thread = threads[1]
  io.write(string.format("RESULT %d %d %d %d\n%s", thread:get("right"), thread:get("wrong"), summary.duration,
    latency:percentile(99),
    (thread:get("sample") or ""):sub(1, 300)))
end
