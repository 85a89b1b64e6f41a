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

}  // namespace
}  // namespace weir
