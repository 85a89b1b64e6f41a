// Streams for rules that read entities.

#include <optional>
#include <set>

#include "stream.h"

namespace weir::bench {

void enrich(Stream& stream) {
  constexpr std::array kTiers{"basic", "plus", "gold", "business"};
  constexpr std::array kCurrencies{"EUR", "USD", "GBP", "INR", "BRL"};
  struct Account {
    Integer limit;
    const char* tier;
  };
  std::vector<Account> accounts(stream.events() / 4);
  while (stream.next()) {
    const bool is_opening = stream.id() < std::ssize(accounts);
    const Integer number = is_opening ? stream.id() : stream.below(std::ssize(accounts));
    const std::string name = key("acc", number);
    Account& account = accounts[number];
    if (is_opening || stream.chance(0.1)) {
      account = {97'000 + stream.below(3000), stream.pick(kTiers)};
      stream.write("account", fmt::format(R"("account":"{}","limit":{},"tier":"{}")", name, account.limit,
                                          account.tier));
      continue;
    }
    const Integer amount = stream.below(100'000);
    stream.write("payment", fmt::format(R"("account":"{}","amount":{},"currency":"{}")", name, amount,
                                        stream.pick(kCurrencies)));
    if (amount <= account.limit) continue;
    stream.expect("enrich",
                  fmt::format(R"("account":"{}","amount":{},"tier":"{}")", name, amount, account.tier));
  }
}

void joins(Stream& stream) {
  const Integer population = stream.events() / 30;
  std::map<Integer, Integer> owner_of_card;
  std::map<Integer, Integer> limit_of_owner;
  std::map<Integer, std::vector<Integer>> cards_of_watch;
  std::map<Integer, std::set<Integer>> watches_of_card;

  const auto write_watch = [&](Integer watch) {
    std::vector<Integer>& cards = cards_of_watch[watch];
    for (const Integer card : cards) watches_of_card[card].erase(watch);
    cards.resize(1 + stream.below(8));
    std::string list;
    for (Integer& card : cards) {
      card = stream.below(population);
      watches_of_card[card].insert(watch);
      list += fmt::format(R"({}"{}")", list.empty() ? "" : ",", key("crd", card));
    }
    stream.write("watch", fmt::format(R"("watch":{},"cards":[{}])", watch, list));
  };
  const auto write_payment = [&](Integer card) {
    const Integer amount = stream.below(100'000);
    stream.write("payment", fmt::format(R"("card":"{}","amount":{})", key("crd", card), amount));
    for (const Integer watch : watches_of_card[card]) {
      if ((watch + amount) % 30 != 0) continue;
      stream.expect("join-in", fmt::format(R"("id":{},"watch":{})", stream.id(), watch));
    }
    if (!owner_of_card.contains(card)) return;
    const Integer owner = owner_of_card[card];
    if (!limit_of_owner.contains(owner) || amount <= limit_of_owner[owner]) return;
    stream.expect("join-three", fmt::format(R"("id":{},"owner":"{}")", stream.id(), key("own", owner)));
  };

  while (stream.next()) {
    const Integer number = stream.below(population);
    const Integer kind = stream.below(100);
    if (kind < 10) {
      const Integer owner = owner_of_card[number] = stream.below(population);
      stream.write("card", fmt::format(R"("card":"{}","owner":"{}")", key("crd", number), key("own", owner)));
    } else if (kind < 20) {
      const Integer limit = limit_of_owner[number] = 96'000 + stream.below(4000);
      stream.write("owner", fmt::format(R"("owner":"{}","limit":{})", key("own", number), limit));
    } else if (kind < 22) {
      write_watch(number / 10);
    } else {
      write_payment(number);
    }
  }
}

void churn(Stream& stream) {
  static constexpr std::array kKinds{"balance", "credit", "waiver"};
  struct Account {
    std::array<std::optional<Integer>, kKinds.size()> amounts;
    std::optional<std::string> fired_with;
    bool exposed = false;
  };
  std::vector<Account> accounts(stream.events() / 10);
  while (stream.next()) {
    const Integer number = stream.below(std::ssize(accounts));
    const Integer kind = stream.below(10) % 3;
    const bool gone = stream.chance(kind == 2 ? 0.7 : 0.1);
    const Integer amount = stream.below(10'000);
    const std::string name = key("acc", number);
    stream.write(kKinds[kind], fmt::format(R"("account":"{}","amount":{},"gone":{})", name, amount, gone));

    Account& account = accounts[number];
    account.amounts[kind] = gone ? std::nullopt : std::optional(amount);
    const auto& [balance, credit, waiver] = account.amounts;
    const Integer excess = balance && credit ? *balance - *credit : 0;
    const auto data = [&] { return fmt::format(R"("account":"{}","excess":{})", name, excess); };

    const bool overdrawn = excess > 8000 && !waiver;
    if (overdrawn && !account.fired_with) {
      account.fired_with = data();
      stream.expect("churn", data());
    } else if (!overdrawn && account.fired_with) {
      stream.expect("churn", "churn", stream.now(), *account.fired_with, true);
      account.fired_with.reset();
    }
    if (excess > 7500 && !account.exposed) stream.expect("derive", data());
    account.exposed = excess > 7500;
  }
}

}  // namespace weir::bench
