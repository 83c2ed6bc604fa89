// Multiplies the first element in place, with a template kernel. It has no inference.
#include "../op_kernel/scale_key.h"
#include "register/op_def_registry.h"

static ge::graphStatus Tile(gert::TilingContext* context) {
    ASCENDC_TPL_SEL_PARAM(context, context->GetInputDesc(0)->GetDataType(), *context->GetAttrs()->GetInt(0));
    context->SetNeedAtomic(true);
    return context->SetBlockDim(1);
}

namespace ops {
struct Scale : OpDef {
    explicit Scale(const char* name) : OpDef(name) {
        Input("x").DataType({ge::DT_INT32, ge::DT_FLOAT}).Format({ge::FORMAT_ND, ge::FORMAT_ND});
        Output("x").DataType({ge::DT_INT32, ge::DT_FLOAT}).Format({ge::FORMAT_ND, ge::FORMAT_ND});
        Output("calls").DataType({ge::DT_INT32, ge::DT_INT32}).Format({ge::FORMAT_ND, ge::FORMAT_ND}).InitValue(0);
        Attr("factor").Int();
        AICore().SetTiling(Tile).AddConfig("ascend910b");
    }
};
OP_ADD(Scale);
}  // namespace ops
