spv-cli(1)

# NAME

spv-cli - control and question a running spvd

# SYNOPSIS

*spv-cli* [_options_] _command_ [_argument_...]

# DESCRIPTION

*spv-cli* talks to *spvd*(1) over its Unix socket. It prints tables on a
terminal and JSON elsewhere. Items and _when_ are as in *spvd*(1).

# OPTIONS

*--network* _name_
	*main* (the default), *testnet3*, *testnet4*, *signet* or *regtest*.

*--datadir* _dir_
	The daemon's data folder. Without it, the user's own is tried, and then
	that of the system service, _/var/lib/spvd_.

*--format* *text*|*json*
	The form of the output, whether or not it goes to a terminal.

*--timeout* _seconds_
	How long to wait for the daemon's answer. The default is 300.

*--help*, *--version*
	Print the commands, or the version, and exit.

# COMMANDS

*status*
	How far the scan is, and each delivery's backlog and last error.

*watch* _item_... | *--file* _file_ [*--label* _text_] [*--since* _when_] [*--until* _date_]
	Add items, which stay across restarts. A _file_ of *-* is standard input.
	Without *--since*, the daemon's applies. *--until* takes them off, once
	they are scanned to the tip, at an RFC 3339 time, at a Unix time, or when
	the day _YYYY-MM-DD_ is over both here and in UTC.

*unwatch* _item_...
	Take items off. They keep their history.

*list*
	The items, how far each is scanned, and each branch's watched range.

*events* [*--after* _id_] [*--follow*]
	Print the event log. With *--follow*, go on until the daemon stops.

*history* [_item_] [*--csv*]
	Transactions, with their state and net amount.

*balance* [_item_]
	The confirmed, immature and pending amounts, and whether they are complete.

*coins* [_item_]
	Confirmed outputs that are not spent in a block.

*proof* _txid_
	The merkle proof of a transaction that was confirmed.

*verify* _proof_
	Check a proof against the best chain. Exits 1 if it proves nothing.

*peers*
	The connected peers.

*rescan* [_item_] *--since* _when_
	Scan again, for one item or all. Known matches give no new event.

*skip* _id_
	Give up sending that event to the hook and the webhook.

*stop*
	Stop the daemon, and wait until it has gone.

## Without a daemon

*derive* _item_... | *--file* _file_ [*--count* _n_]
	Each script once, with its address and label: _n_ (20) for each branch.

*filter* _item_... [*--bytes* _n_] [*--hashes* _k_] [*--tweak* _t_] [*--fp-rate* _p_] [*--count* _n_] [*--test* _item_]
	Build a BIP37 bloom filter, show each element's bit positions, and test an
	item against it. What is not given of its shape follows from _p_ (0.0001).

# EXIT STATUS

*0*
	Done.

*1*
	No daemon is running, or it could not do as asked.

*2*
	A bad option, item or file. Standard error names it, with its line.

# EXAMPLES

```
spv-cli watch 'wpkh(xpub.../<0;1>/*)' --label shop --since 2026-01-01
spv-cli history --csv >history.csv
spv-cli events --after 120 --follow
```

# SEE ALSO

*spvd*(1)
