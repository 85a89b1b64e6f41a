#include "sources/recent_keys.h"

#include <gtest/gtest.h>

namespace weir {
namespace {

TEST(RecentKeys, KeepsEachKeyForTenMinutes) {
  RecentKeys keys(2);
  const RecentKeys::Key first = RecentKeys::key_of("a");
  const RecentKeys::Key second = RecentKeys::key_of("b");
  EXPECT_TRUE(keys.add(first, 0));
  EXPECT_TRUE(keys.add(second, kMinute));
  EXPECT_TRUE(keys.contains(first, 10 * kMinute));
  EXPECT_FALSE(keys.contains(first, 10 * kMinute + 1));
  EXPECT_TRUE(keys.add(first, 10 * kMinute + 1));
  EXPECT_TRUE(keys.contains(second, 11 * kMinute));
}

TEST(RecentKeys, AKeyThatComesAgainOutlastsItsExpiredEntry) {
  RecentKeys keys(5000);
  for (int n = 0; n < 5000; ++n) EXPECT_TRUE(keys.add({n, 0}, 0));
  EXPECT_FALSE(keys.contains({4999, 0}, 11 * kMinute));
  EXPECT_TRUE(keys.add({4999, 0}, 11 * kMinute));
  while (keys.by_age().size() > 1) EXPECT_TRUE(keys.contains({4999, 0}, 12 * kMinute));
  EXPECT_TRUE(keys.contains({4999, 0}, 12 * kMinute));
}

TEST(RecentKeys, ACopyOfTheQueueStaysAsItWas) {
  RecentKeys keys(5000);
  const auto add = [&](Time from, Time to) {
    for (Time n = from; n < to; ++n) std::ignore = keys.add({n, 0}, n);
  };
  add(0, 8000);
  const RecentKeys::Queue copy = keys.by_age();
  add(8000, 20'000);
  Time next = 3000;
  copy.for_each([&](const RecentKeys::Key& key, Time added) {
    EXPECT_EQ(key.first, next);
    EXPECT_EQ(added, next++);
  });
  EXPECT_EQ(next, 8000);
}

}  // namespace
}  // namespace weir
