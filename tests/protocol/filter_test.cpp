// A filter's conditions, and their way over the wire.
#include "protocol/filter.hpp"

#include <gtest/gtest.h>

namespace haricot::protocol {
namespace {

TEST(Filter, AnyBytesComeBackFromOneWord) {
  Filter filter;
  for (int byte = 0; byte < 256; ++byte) {
    filter.contains += static_cast<char>(byte);
  }
  EXPECT_EQ(set_filter("where", "/a b=c=d", filter), "");
  EXPECT_EQ(set_filter("where", "/empty=", filter), "");
  EXPECT_EQ(set_filter("cause", "TimeOut", filter), "");
  EXPECT_EQ(filter.where.at(0), (Filter::Where{"/a b", "c=d"}));
  EXPECT_EQ(filter.cause, "timeout");

  const std::string words = format_filter(filter);
  EXPECT_EQ(words.find_first_of("\r\n\t"), std::string::npos);
  EXPECT_EQ(parse_filter(words), filter);
}

TEST(Filter, ABadConditionSaysWhatWasExpectedAndAddsNothing) {
  const std::string too_long(max_filter_text + 1, 'x');
  for (const auto& [name, value] : std::initializer_list<std::pair<const char*, std::string>>{
           {"contains", ""},
           {"error", too_long},
           {"where", "id=1"},
           {"where", "/id"},
           {"where", "/a~2=1"},
           {"where", "/a~=1"},
           {"cause", "luck"},
           {"outcome", "ready"},
           {"rerun", "perhaps"},
       }) {
    Filter filter;
    EXPECT_NE(set_filter(name, value, filter), "") << name << "=" << value;
    EXPECT_TRUE(filter.empty());
  }
}

TEST(Filter, HasALimitOnConditions) {
  Filter filter;
  for (std::size_t count = 0; count < max_where_conditions; ++count) {
    EXPECT_EQ(set_filter("where", "/a=1", filter), "");
  }
  EXPECT_NE(set_filter("where", "/a=1", filter), "");
}

TEST(Filter, APercentSignNeedsTwoDigits) {
  EXPECT_EQ(percent_decoded("a%20%c3%ABb+"), "a ëb+");
  for (const char* word : {"%", "%2", "%2g", "%-1", "100%"}) {
    EXPECT_EQ(percent_decoded(word), std::nullopt) << word;
  }
}

}  // namespace
}  // namespace haricot::protocol
