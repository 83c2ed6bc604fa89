// Namespaces that we have nothing of. They exist so that what a kernel wants from them is refused by its own name.
#pragma once

namespace AscendC {
namespace MicroAPI {}
namespace Reg {}
namespace Simt {}
namespace Te {}
}  // namespace AscendC
