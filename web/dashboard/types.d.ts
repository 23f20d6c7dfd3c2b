// The API's answers, as far as the dashboard reads them. Only the type checker uses this file.

type Child = Node | string | number | null | undefined | false | Child[];
type Tone = "" | "good" | "warn" | "bad" | "busy";

interface Session {
  scope: "admin" | "read" | "invoice";
  name?: string;
  checkout?: string;
}

interface Receiver {
  name: string;
  kind: string;
  delivered: number;
  backlog: number;
  stuck: boolean;
  error?: string;
}

interface Status {
  version: string;
  network: string;
  height: number;
  block_time: number;
  scanned: number;
  checked: number;
  synced: boolean;
  stale_tip: boolean;
  healthy: boolean;
  trouble?: string;
  source: string;
  peers: number;
  quorum: number;
  watches: number;
  last_event: number;
  deliveries: Receiver[];
  progress?: { blocks_left: number; bytes_left: number; seconds_left: number };
}

interface Balance {
  confirmed: number;
  immature: number;
  pending: number;
  complete: boolean;
  reason?: string;
}

interface Point {
  time: string;
  sats: number;
}

interface HistoryRow {
  txid: string;
  state: string;
  time: string | number;
  sats: number;
  labels: string[];
  orders?: string[];
  confirmations: number;
}

interface Match {
  kind: "receive" | "spend" | "data" | "sig" | "txid";
  watch: string;
  label?: string;
  order?: string;
  address?: string;
  outpoint?: string;
  sats?: number;
  data?: string;
}

interface Transaction {
  txid: string;
  state: string;
  time: string | number;
  height?: number;
  block?: string;
  confirmations: number;
  coinbase: boolean;
  matches: Match[];
  replaced_by?: string;
  replaces?: string[];
}

interface Item {
  watch: string;
  label?: string;
  since: number | string;
  until?: string;
  scanned: number;
  branches?: { name: string; used?: number }[];
  gap_limit?: number;
  can_invoice?: boolean;
}

interface Preview {
  items: number;
  notes?: string[];
  born?: string;
  scripts: { item: string; script: string; address?: string; branch?: string; index?: number; label?: string }[];
}

interface Cost {
  blocks: number;
  bytes: number;
  seconds: number;
}

interface Invoice {
  invoice: string;
  order?: string;
  label?: string;
  state: string;
  flags: string[];
  address: string;
  path: string;
  sats: number;
  paid: number;
  due: number;
  created: string;
  expires: string;
  return_url?: string;
  payments: { outpoint: string; sats: number; state: string; confirmations: number }[];
}

interface Peer {
  address: string;
  agent: string;
  height: number;
  ping_ms: number;
  has_filter: boolean;
  transport: "v1" | "v2";
}

interface Warning {
  id: number;
  time: string;
  code: string;
  message: string;
}
