-- For wrk: posts each line of a file in rotation.
local requests, sent = {}, 0

function init(args)
  for body in io.lines(args[1]) do
    table.insert(requests, wrk.format("POST", nil, { ["Content-Type"] = "application/json" }, body))
  end
end

function request()
  sent = sent + 1
  return requests[sent % #requests + 1]
end
