#include <weir/engine.h>

#include <iostream>

namespace {

constexpr const char* kRules = R"(
time: ts
types:
  order: {where: kind == 'order'}
  payment: {where: kind == 'payment'}
rules:
  - name: unpaid
    when: [{match: order, as: o}, {not: payment, where: order == o.id, next: 1m}]
    then: [{emit: {order: o.id}}]
)";

constexpr const char* kEvents = R"(
{"ts": 1, "kind": "order", "id": 1}
{"ts": 2, "kind": "order", "id": 2}
{"ts": 3, "kind": "payment", "order": 1}
)";

class Printer : public weir::Output {
 public:
  void records(weir::Records records) override { std::cout << records.text; }
  void reject(const weir::Reject& reject) override { std::cerr << reject.cause << '\n'; }
  void runaway(const std::vector<std::string>& rules) override {
    std::cerr << rules.front() << " ran away\n";
  }
};

}  // namespace

int main() {
  Printer printer;
  weir::Engine engine(weir::Rules::parse(kRules), {.input = weir::EngineOptions::Input::sorted_files},
                      printer);
  engine.open({.source = "shop"}, 0)->send(kEvents, 0);
  engine.finish(weir::kMinute);
}
