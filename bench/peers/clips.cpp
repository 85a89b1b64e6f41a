// Embeds CLIPS behind the floor's parser. CLIPS has no clock or keys, so the host expires and replaces facts.
// Arguments: WORKLOAD RULES INPUT SECONDS_FILE. Records go to standard output.

#include <chrono>
#include <functional>
#include <iostream>
#include <map>
#include <unordered_map>

#include "../floor/blocks.h"

extern "C" {
#include <clips/clips.h>
}

namespace {

using Object = simdjson::dom::object;

/// `(emit RULE TIME NAME VALUE ...)`
void emit(void* clips) {
  const auto argument = [&](int position) {
    DATA_OBJECT value;
    EnvRtnUnknown(clips, position, &value);
    return GetType(value) == INTEGER ? std::to_string(DOToLong(value))
                                     : '"' + std::string(DOToString(value)) + '"';
  };
  std::cout << R"({"rule":)" << argument(1) << R"(,"time":)" << argument(2) << R"(,"data":{)";
  for (int position = 3; position < EnvRtnArgCount(clips); position += 2) {
    std::cout << (position > 3 ? "," : "") << argument(position) << ':' << argument(position + 1);
  }
  std::cout << "}}\n";
}

class Host {
 public:
  explicit Host(const char* rules) {
    EnvDefineFunction(clips_, "emit", 'v', reinterpret_cast<int (*)(void*)>(emit), "emit");
    if (EnvLoad(clips_, rules) != 1) throw std::runtime_error("the rules do not load");
    EnvSetFactDuplication(clips_, TRUE);
    EnvReset(clips_);
    EnvRetract(clips_, EnvGetNextFact(clips_, nullptr));  // The initial fact.
    for (void* handle = nullptr; (handle = EnvGetNextDeftemplate(clips_, handle)) != nullptr;) {
      Template& kind = templates_[EnvGetDeftemplateName(clips_, handle)] = {handle, {}};
      for (auto* slot = static_cast<deftemplate*>(handle)->slotList; slot != nullptr; slot = slot->next) {
        kind.slots.emplace_back(ValueToString(slot->slotName));
      }
    }
  }

  void* add(std::string_view kind, Object object) {
    const Template& shape = templates_.find(kind)->second;
    fact* made = EnvCreateFact(clips_, shape.handle);
    field* slot = made->theProposition.theFields;
    for (const std::string& name : shape.slots) {
      const simdjson::dom::element value = object[name];
      slot->type = value.is_string() ? SYMBOL : INTEGER;
      slot->value =
          value.is_string() ? EnvAddSymbol(clips_, value.get_c_str()) : EnvAddLong(clips_, value.get_int64());
      ++slot;
    }
    return EnvAssert(clips_, made);
  }

  void run() { EnvRun(clips_, -1); }

  void trigger(std::string_view kind, Object object) { run_with(add(kind, object)); }

  void replace(std::string_view kind, Object object, std::string_view key) {
    void*& stored = entities_[std::string(key)];
    if (stored != nullptr) EnvRetract(clips_, stored);
    stored = add(kind, object);
  }

  /// Retracts the facts that are a minute old. They are listed oldest first, and start with their time.
  void expire(std::int64_t now) {
    while (auto* oldest = static_cast<fact*>(EnvGetNextFact(clips_, nullptr))) {
      if (now - ValueToLong(oldest->theProposition.theFields[0].value) < 60'000) return;
      announce_expiry(oldest);
      EnvRetract(clips_, oldest);
    }
  }

 private:
  struct Template {
    void* handle;
    std::vector<std::string> slots;
  };

  void run_with(void* passing) {
    run();
    EnvRetract(clips_, passing);
  }

  void announce_expiry(void* old) {
    const auto shape = templates_.find("expired");
    if (shape == templates_.end()) return;
    fact* notice = EnvCreateFact(clips_, shape->second.handle);
    notice->theProposition.theFields[0] = {FACT_ADDRESS, old};
    run_with(EnvAssert(clips_, notice));
  }

  void* clips_ = CreateEnvironment();
  std::map<std::string, Template, std::less<>> templates_;
  std::unordered_map<std::string, void*> entities_;
};

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 5) throw std::invalid_argument("usage: clips WORKLOAD RULES INPUT SECONDS_FILE");
  std::ios::sync_with_stdio(false);
  const std::string_view workload = argv[1];
  const bool is_manners = workload == "manners";
  const bool has_window = workload == "threshold" || workload == "sequence" || workload == "absence";
  Host host(argv[2]);

  const auto start = std::chrono::steady_clock::now();
  weir::bench::for_each_object(argv[3], [&](Object object) {
    const std::string_view kind = object["kind"];
    if (is_manners) {
      host.add(kind, object);
      return;
    }
    if (has_window) host.expire(object["ts"]);
    if (kind == "account") {
      host.replace(kind, object, object["account"]);
    } else if (kind == "reset" || kind == "order") {
      host.add(kind, object);
    } else if (kind != "login") {
      host.trigger(kind, object);
    } else if (!object["ok"].get_bool()) {
      host.add("failure", object);
      host.trigger(kind, object);
    }
  });
  host.run();
  std::cout.flush();
  std::ofstream(argv[4]) << std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
