"""A scriptable Bitcoin peer on loopback, with the chain that it serves.

    chain = Regtest()
    chain.fund()
    peer = Peer(chain)                  # spvd --network regtest --connect 127.0.0.1:{peer.port}
    shop = Purse("shop")
    chain.mine(chain.pay(shop.script, 5000))

Hashes are bytes in wire order; `show` gives the text that people and events use.
"""
from .bloom import Bloom
from .chain import Chain
from .encoding import Reader, hash256, show, unshow
from .miner import BANK, STRANGER, Purse, Regtest
from .peer import Peer
from .script import address, op_return, push
from .tx import Block, Header, Input, Output, Tx
from .wire import Message, Service

__all__ = [
    "BANK", "STRANGER", "Block", "Bloom", "Chain", "Header", "Input", "Message", "Output", "Peer",
    "Purse", "Reader", "Regtest", "Service", "Tx", "address", "hash256", "op_return", "push",
    "show", "unshow",
]
