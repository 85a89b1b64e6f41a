#include <cmath>
#include <numbers>

#include "core/time_text.h"
#include "core/time_zone.h"
#include "expr/functions.h"
#include "expr/prepared_argument.h"

namespace weir {
namespace {

Value unresolved_time(Arguments /*arguments*/, Context& /*context*/) {
  throw std::logic_error("`resolve` turns time(fact) into a reference");
}

Value clock_time(Arguments /*arguments*/, Context& context) { return Value::of_time(context.now); }

Value read_timestamp(Arguments arguments, Context& context) {
  const Value time = convert(arguments[0], FieldType::time, *context.arena);
  return time.is_null() ? count_error(context, "the value is neither RFC 3339 nor Unix time") : time;
}

Value read_duration(Arguments arguments, Context& context) {
  const std::optional<Duration> duration = to_duration(arguments[0]);
  return duration ? Value::of_duration(*duration) : count_error(context, "the value is not a duration");
}

Value count_seconds(Arguments arguments, Context& context) {
  const Value length =
      arguments[0].kind() == Value::Kind::time ? arguments[0] : read_duration(arguments, context);
  if (length.is_null()) return length;
  return length.integer() % kSecond == 0 ? Value::of_integer(length.integer() / kSecond)
                                         : Value::of_real(to_seconds(length.integer()));
}

struct PreparedZone {
  explicit PreparedZone(const Value& name) : zone(load_time_zone(require_text(name, "a time zone"))) {}
  absl::TimeZone zone;
};

int hour_of(absl::CivilSecond local) { return local.hour(); }
int weekday_of(absl::CivilSecond local) { return static_cast<int>(absl::GetWeekday(local)) + 1; }

template <auto kPart>
Value local_part(const Value& value, const PreparedZone& zone, Context& context) {
  const Value time = read_timestamp({&value, 1}, context);
  return time.is_null()
             ? time
             : Value::of_integer(kPart(absl::ToCivilSecond(absl::FromUnixNanos(time.integer()), zone.zone)));
}

template <auto kPart>
Value utc_part(Arguments arguments, Context& context) {
  static const PreparedZone utc(Value::of_text("UTC"));
  return local_part<kPart>(arguments[0], utc, context);
}

template <auto kPart>
OperationPtr build_local_part(const Expr& call, Operands operands) {
  if (operands.size() == 1) return build_strict(utc_part<kPart>, std::move(operands));
  return build_with_prepared<PreparedZone, local_part<kPart>>(call, std::move(operands));
}

/// The haversine formula.
Value geo_distance(Arguments arguments, Context& context) {
  constexpr double kEarthRadiusKm = 6371.0088;
  std::array<double, 4> radians{};
  for (std::size_t i = 0; i < radians.size(); ++i) {
    const Value degrees = to_number(arguments[i]);
    if (degrees.is_null() || std::abs(to_real(degrees)) > (i % 2 == 0 ? 90 : 360))
      return count_error(context,
                         "a latitude is a number from -90 to 90, and a longitude one from -360 to 360");
    radians[i] = to_real(degrees) * std::numbers::pi / 180;
  }
  const auto [latitude1, longitude1, latitude2, longitude2] = radians;
  const double north = std::sin((latitude2 - latitude1) / 2);
  const double east = std::sin((longitude2 - longitude1) / 2);
  const double haversine = north * north + std::cos(latitude1) * std::cos(latitude2) * east * east;
  return Value::of_real(2 * kEarthRadiusKm * std::asin(std::sqrt(std::min(haversine, 1.0))));
}

constexpr std::array kTimeAndPlaceFunctions{
    Function{"time(fact)", 1, 1, eager<unresolved_time>},
    Function{"now()", 0, 0, eager<clock_time>},
    Function{"timestamp(x)", 1, 1, strict<read_timestamp>},
    Function{"duration(x)", 1, 1, strict<read_duration>},
    Function{"seconds(duration)", 1, 1, strict<count_seconds>},
    Function{"hour(time, zone)", 1, 2, build_local_part<hour_of>},
    Function{"weekday(time, zone)", 1, 2, build_local_part<weekday_of>},
    Function{"geoDistance(lat1, lon1, lat2, lon2)", 4, 4, strict<geo_distance>},
};

}  // namespace

std::span<const Function> time_and_place_functions() { return kTimeAndPlaceFunctions; }

}  // namespace weir
