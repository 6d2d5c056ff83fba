#include "server/backend/instruction_mix.h"

#include "common/launch_text.h"
#include "tests/matchers.h"

namespace gpucmp {
namespace {

constexpr const char* kPtx = R"(.visible .entry k(.param .u64 k_param_0)
;
.func (.param .b32 result) helper(.param .b32 x) {
  div.rn.f32 %f1, %f2, %f3;
}
.func unused() { atom.global.add.u32 %r1, [%rd1], 1; }
.visible .entry k(.param .u64 k_param_0) .maxntid 64, 1, 1 {
  .reg .f32 %f<4>;
  ld.param.u64 %rd1, [k_param_0];
$OUTER:
  ld.global.nc.v4.f32 {%f1, %f2, %f3, %f4}, [%rd1]; // ld.global.u8 %r1, [%rd1];
$INNER:
  ld.shared.f32 %f1, [%r1];
  fma.rn.f64 %fd1, %fd1, %fd2, %fd3;
  @%p1 bra $INNER;
  @!%p2 bra $OUTER;
  call.uni (retval0),
  helper, (param0);
  rem.u64 %rd2, %rd2, %rd3;
  st.global.u16 [%rd1], %rs1;
})";

TEST(InstructionMix, CountsAKernelOfPtxWithWhatItCalls) {
  const v1::InstructionMix mix = MixOfPtx(kPtx, "k").value();
  EXPECT_EQ(FormatWidths(mix.loads()), "1 × 16 B");
  EXPECT_EQ(FormatWidths(mix.stores()), "1 × 2 B");
  EXPECT_THAT((std::vector{mix.shared_accesses(), mix.doubles(), mix.wide_integers(),
                           mix.exact_maths(), mix.atomics()}),
              testing::ElementsAre(1, 1, 1, 1, 0));
  ASSERT_EQ(mix.loops_size(), 1);
  EXPECT_EQ(mix.loops(0).instructions(), 3);
  EXPECT_EQ(mix.loops(0).work(), 2);
  EXPECT_FALSE(MixOfPtx(kPtx, "missing").has_value());
}

TEST(InstructionMix, CountsOneSectionOfSass) {
  const std::string listing = R"(
.text.k:
        /*0000*/                   LDG.E.64 R2, desc[UR4][R2.64] ;
.L_x_0:
        /*0010*/                   STL [R1], R2 ;
        /*0020*/               @P0 BRA `(.L_x_0);
        /*0030*/                   STG.E.U8 desc[UR4][R4.64], R2 ;
.L_x_1:
        /*0040*/                   BRA `(.L_x_1);
        /*0050*/                   NOP;
//--------------------- .text.other
.text.other:
        /*0000*/                   LDG.E R2, desc[UR4][R2.64] ;
)";
  const v1::InstructionMix mix = MixOfSass(listing, "k").value();
  EXPECT_EQ(mix.instructions(), 5);
  EXPECT_EQ(FormatWidths(mix.loads()), "1 × 8 B");
  EXPECT_EQ(FormatWidths(mix.stores()), "1 × 1 B");
  EXPECT_EQ(mix.stack_accesses(), 1);
  EXPECT_EQ(mix.loops_size(), 1);
}

}  // namespace
}  // namespace gpucmp
