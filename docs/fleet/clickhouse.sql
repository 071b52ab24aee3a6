-- Tables for what `logbook usage --rows` prints. Insert into `reply_copies`, and query `replies`.
CREATE TABLE IF NOT EXISTS reply_copies (
  reply String,
  time Nullable(DateTime('UTC')),
  origin String,
  source String,
  session String,
  repo Nullable(String),
  model Nullable(String),
  input UInt64,
  output UInt64,
  cache_read UInt64,
  cache_write UInt64,
  cost_usd Nullable(Float64),
  estimated_usd Float64,
  -- Of a reply's copies, the one with the most output is whole, and the earliest is the original.
  rank UInt64 MATERIALIZED bitShiftLeft(output, 32) + ifNull(bitNot(toUInt32(time)), 0)
)
-- It has no partitions by time, since a fork may give its copy of a reply another time.
ENGINE = ReplacingMergeTree(rank)
ORDER BY reply;

-- Copies are merged in the background, so only FINAL is sure to count each reply once.
CREATE VIEW IF NOT EXISTS replies AS SELECT * FROM reply_copies FINAL;
