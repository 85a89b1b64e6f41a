#pragma once

#include <boost/intrusive/list.hpp>

#include "rete/left_memory.h"

namespace weir {

struct Match;
struct PutOff;
struct Support;

template <class Tag>
using TokenHook =
    boost::intrusive::list_base_hook<boost::intrusive::tag<Tag>,
                                     boost::intrusive::link_mode<boost::intrusive::auto_unlink>>;
using SiblingHook = TokenHook<struct AmongSiblings>;
using SourceHook = TokenHook<struct OfOneSource>;

struct Token;
template <class Hook>
using TokenList = boost::intrusive::list<Token, boost::intrusive::base_hook<Hook>,
                                         boost::intrusive::constant_time_size<false>>;

/// A state rule's match so far, standing at a node. It is the extension of a row in that node's left memory,
/// whose age is that of the fact or group that let it past its parent's node.
struct Token : SiblingHook, SourceHook {
  const Node* node = nullptr;
  Token* parent = nullptr;
  TokenList<SiblingHook> children;
  Row* group = nullptr;  ///< Its entry under the group that it came from, if it did.
  Match* match = nullptr;
  PutOff* put_off = nullptr;
  Support* supports = nullptr;
  bool found = false;  ///< At `exists` and `not`.
  LeftMemory::Proxies proxies;
};

/// The token and the start of its row.
inline void prefetch_token(const Token& token) {
  prefetch_bytes(&token, sizeof(Token) + sizeof(Row) + sizeof(Value));
}

/// The extension of an entity's row, in each store that has it.
struct EntityLinks {
  TokenList<SourceHook> tokens;  ///< Those that it let past a `match`.
  Row* next = nullptr;           ///< Its next row in a secondary store.
  Row* alarm = nullptr;
  StoreId store = 0;
};

}  // namespace weir
