// An operator in the vendor's form, with one operand and one attribute of each sort. It reports what it was given.
#include <cstdlib>

#include "../op_kernel/mixed_tiling.h"
#include "log/log.h"
#include "register/op_def_registry.h"
#include "register/op_impl_registry.h"

struct ChipInfo {
    uint32_t cores;
};

static ge::graphStatus Parse(gert::TilingParseContext* context) {
    context->GetCompiledInfo<ChipInfo>()->cores = platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetCoreNumAiv();
    return ge::GRAPH_SUCCESS;
}

static ge::graphStatus Tile(gert::TilingContext* context) {
    const gert::RuntimeAttrs* attrs = context->GetAttrs();
    const std::string mode = attrs->GetStr(0);
    OP_CHECK_IF(mode == "refuse", OP_LOGE(context, "mode is %s", mode.c_str()), return ge::GRAPH_FAILED);
    if (mode == "crash") return *context->GetInputTensor(0)->GetData<int32_t>();
    if (mode == "exit") std::exit(0);
    while (mode == "hang") {}

    MixedTiling* tiling = context->GetTilingData<MixedTiling>();
    tiling->cores = context->GetCompileInfo<ChipInfo>()->cores;
    tiling->parts = context->GetIrInputInstanceInfo(0)->GetInstanceNum();
    tiling->hasBias = context->GetOptionalInputShape(1) != nullptr;
    tiling->length = *context->GetRequiredInputTensor(2)->GetData<int64_t>();
    tiling->seen.count = *attrs->GetInt(1);
    tiling->seen.flag = *attrs->GetBool(2);
    tiling->seen.lasts[0] = attrs->GetListInt(3)->GetData()[attrs->GetListInt(3)->GetSize() - 1];
    tiling->seen.lasts[1] = static_cast<const int64_t*>(attrs->GetListListInt(5)->Get(1)->GetData())[0];
    tiling->seen.lasts[2] = attrs->GetAttrPointer<gert::TypedContinuousVector<bool>>(6)->GetData()[1];
    tiling->seen.weight = attrs->GetListFloat(4)->GetData()[1];
    tiling->overrun = mode == "near" ? 1 : mode == "far" ? 100 : 0;
    context->GetWorkspaceSizes(1)[0] = (mode == "small" ? 0 : 16 << 20) + 64;
    context->SetSimdNumBlocks(mode == "idle" ? 0 : 1);
    return ge::GRAPH_SUCCESS;
}

static ge::graphStatus Infer(gert::InferShapeContext* context) {
    *context->GetOutputShape(0) = {*context->GetRequiredInputTensor(2)->GetData<int64_t>()};
    return ge::GRAPH_SUCCESS;
}

IMPL_OP_OPTILING(Mixed).Tiling(Tile).TilingParse<ChipInfo>(Parse);
IMPL_OP_INFERSHAPE(Mixed).InferShape(Infer);

namespace ops {
struct Mixed : OpDef {
    explicit Mixed(const char* name) : OpDef(name) {
        Input("parts").ParamType(DYNAMIC).DataType({ge::DT_INT32, ge::DT_FLOAT}).FormatList({ge::FORMAT_ND});
        Input("bias").ParamType(OPTIONAL).Follow("parts");
        Input("length").DataTypeList({ge::DT_INT64}).ValueDepend(REQUIRED);
        Output("total").Follow("parts", FollowType::DTYPE);
        Attr("mode").AttrType(OPTIONAL).String("sum");
        Attr("count").Int();
        Attr("flag").AttrType(OPTIONAL).Bool(true);
        Attr("axes").AttrType(OPTIONAL).ListInt({1, -2});
        Attr("weights").AttrType(OPTIONAL).ListFloat({0.5, 0.25});
        Attr("pads").AttrType(OPTIONAL).ListListInt({{1, 2}, {3}});
        Attr("masks").AttrType(OPTIONAL).ListBool({false, true});
        AICore().AddConfig("ascend910b");
    }
};
OP_ADD(Mixed);
}  // namespace ops
