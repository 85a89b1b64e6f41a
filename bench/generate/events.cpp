// Streams for rules that look back on events, or wait for them.

#include "stream.h"

namespace weir::bench {

void threshold(Stream& stream) {
  constexpr std::array kFactors{"password", "totp", "sms", "passkey"};
  Windows failures(kOneMinute);
  while (stream.next()) {
    const Integer user = stream.below(stream.events() / 10);
    const bool ok = stream.chance(0.48);
    stream.write("login", fmt::format(R"("user":"{}","ok":{},"factor":"{}")", key("usr", user), ok,
                                      stream.pick(kFactors)));
    if (ok) continue;
    const std::size_t count = failures.add(user, stream.now()).size();
    if (count >= 5)
      stream.expect("threshold", fmt::format(R"("user":"{}","count":{})", key("usr", user), count));
  }
}

void sequence(Stream& stream) {
  constexpr std::array kChannels{"web", "app", "phone", "branch"};
  Windows resets(kOneMinute);
  while (stream.next()) {
    const Integer user = stream.below(stream.events() / 3);
    const bool is_reset = stream.chance(0.5);
    // A reset carries the user's usual withdrawal.
    const Integer amount = is_reset ? 85'000 + stream.below(15'000) : stream.below(100'000);
    stream.write(is_reset ? "reset" : "withdrawal",
                 fmt::format(R"("user":"{}","amount":{},"channel":"{}")", key("usr", user), amount,
                             stream.pick(kChannels)));
    if (is_reset) {
      resets.add(user, stream.now(), amount);
      continue;
    }
    for (const Windows::Member& reset : resets.at(user, stream.now())) {
      if (amount <= reset.value) continue;
      stream.expect("sequence", fmt::format(R"("user":"{}","usual":{},"amount":{})", key("usr", user),
                                            reset.value, amount));
    }
  }
}

void absence(Stream& stream) {
  struct Order {
    Milliseconds deadline;
    Integer amount;
    bool paid_in_time = false;
  };
  std::vector<Order> orders;
  std::multimap<Milliseconds, Integer> coming_payments;
  const auto fields = [&](Integer order) {
    return fmt::format(R"("order":"{}","amount":{})", key("ord", order), orders[order].amount);
  };
  while (stream.next()) {
    const bool is_payment = !coming_payments.empty() && coming_payments.begin()->first <= stream.now();
    Integer order = std::ssize(orders);
    if (is_payment) {
      order = coming_payments.extract(coming_payments.begin()).mapped();
      orders[order].paid_in_time = stream.now() < orders[order].deadline;
    } else {
      orders.push_back({stream.now() + kOneMinute, 100 + stream.below(50'000)});
      const Milliseconds delay = 100 + stream.below(stream.chance(0.025) ? 2 * kOneMinute : 40 * kOneSecond);
      if (stream.chance(0.988)) coming_payments.emplace(stream.now() + delay, order);
    }
    stream.write(is_payment ? "payment" : "order",
                 fmt::format(R"({},"shop":"{}")", fields(order), key("shp", order % 5000)));
  }
  for (Integer order = 0; order < std::ssize(orders) && orders[order].deadline <= stream.now(); ++order) {
    if (!orders[order].paid_in_time)
      stream.expect("absence", "absence", orders[order].deadline, fields(order));
  }
}

void stored(Stream& stream) {
  // Every key is new and nothing expires; the last 1% of events read back some of what was stored.
  const Integer puts = stream.events() - stream.events() / 100;
  while (stream.next()) {
    const bool is_put = stream.id() < puts;
    const Integer number = is_put ? stream.id() : (stream.id() - puts) * 99;
    const std::string fields =
        fmt::format(R"("key":"{}","amount":{})", key("key", number), scatter(number) % 100'000);
    stream.write(is_put ? "put" : "get", fields);
    if (is_put) continue;
    for (const char* rules : {"memory-event", "memory-wait", "memory-entity"}) stream.expect(rules, fields);
  }
}

}  // namespace weir::bench
