-- Loads rows/*.jsonl, as `logbook usage --rows` prints them. It may be run any number of times.
CREATE TABLE IF NOT EXISTS replies (
  reply VARCHAR,
  time TIMESTAMP, -- UTC
  origin VARCHAR,
  source VARCHAR,
  session VARCHAR,
  repo VARCHAR,
  model VARCHAR,
  input BIGINT,
  output BIGINT,
  cache_read BIGINT,
  cache_write BIGINT,
  cost_usd DOUBLE,
  estimated_usd DOUBLE
);

CREATE OR REPLACE TEMP TABLE arrived AS FROM replies LIMIT 0;
COPY arrived FROM 'rows/*.jsonl' (FORMAT json);

-- Of a reply's copies, the one with the most output is whole, and the earliest is the original.
MERGE INTO replies
USING (SELECT DISTINCT ON (reply) * FROM arrived ORDER BY reply, output DESC, time) AS new
USING (reply)
WHEN MATCHED AND (new.output, replies.time) >= (replies.output, new.time) THEN UPDATE
WHEN NOT MATCHED THEN INSERT;
