#include "common/host_list.h"

#include "absl/strings/str_join.h"
#include "tests/matchers.h"

namespace gpucmp {
namespace {

using testing::HasSubstr;

std::string Expanded(const std::string& list) {
  const auto hosts = ExpandHosts(list);
  return hosts.ok() ? absl::StrJoin(*hosts, " ") : ErrorOf(hosts);
}

TEST(HostList, IsExpandedAsSlurmDoes) {
  EXPECT_EQ(Expanded("gpu[01-03,7]"), "gpu01 gpu02 gpu03 gpu7");
  EXPECT_EQ(Expanded("n[8-10],x, y"), "n8 n9 n10 x y");
  EXPECT_EQ(Expanded("r[1-2]n[09-10].lab:7451"),
            "r1n09.lab:7451 r1n10.lab:7451 r2n09.lab:7451 r2n10.lab:7451");
  EXPECT_EQ(Expanded("[::1]:[80-81]"), "[::1]:80 [::1]:81");
}

TEST(HostList, ThatIsWrongOrHugeIsRefused) {
  for (const char* list : {"a[1", "a]", "a[]", "a[[1]]"})
    EXPECT_THAT(Expanded(list), HasSubstr("brackets"));
  for (const char* list : {"a[3-1]", "a[x]", "a[1,]", "a[1-99999999999]"})
    EXPECT_THAT(Expanded(list), HasSubstr("not a range"));
  for (const char* list : {"a[1-999999999]", "a[1-999]b[1-999]"})
    EXPECT_THAT(Expanded(list), HasSubstr("at most"));
}

TEST(HostList, IsFoldedBack) {
  for (const char* list : {"gpu[7,01-03]", "login,n[8-10]", "n[098-101].lab:7451", "r1n[1-2],r2n1"})
    EXPECT_EQ(FoldHosts(ExpandHosts(list).value()), list);
  EXPECT_EQ(FoldHosts({"b2", "b1", "b2", "a"}), "a,b[1-2]");
}

}  // namespace
}  // namespace gpucmp
