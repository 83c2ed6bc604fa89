"""Tests that run under `npuviz run`: a tensor on "npu" must act as one on the CPU does. It imports only torch."""

import copy
import io

import pytest
import torch

X = torch.arange(24.0).reshape(2, 3, 4)


def into_out(x):
    out = torch.empty(0, device=x.device)
    torch.add(x, 1, out=out)
    return out


def through_a_view(x):
    x[0, 1:].mul_(2).t()[0] = 7
    return x


def gradient(x):
    x.requires_grad_()
    (x * x).sum().backward()
    return x.grad


def layer(x):
    torch.manual_seed(0)
    return torch.nn.Linear(4, 2).to(x.device)(x).detach()


def saved(x):
    torch.save(x, file := io.BytesIO())
    file.seek(0)
    return torch.load(file, weights_only=False)


def on_the_default_device(x):
    with torch.device(x.device):
        return torch.ones(4) + x


OPERATIONS = [
    *(into_out, through_a_view, gradient, layer, saved, on_the_default_device, copy.deepcopy),
    lambda x: x.transpose(0, 2).contiguous().view(-1)[3:],
    lambda x: x.unsqueeze_(0).transpose_(1, 3),
    lambda x: (x @ x.mT).softmax(-1).half(),
    lambda x: x[x > 5] + x[[0, 1], torch.tensor([2, 0])].sum() * torch.tensor(2.0),
    lambda x: torch.cat(x.split(1)[::-1]).max(1).indices,
    lambda x: x.view(torch.int32).to(torch.uint8),
    lambda x: torch.tensor([[1, 2]], device=x.device) + torch.as_tensor([3], device=x.device),
    lambda x: torch.arange(5, device=x.device) * torch.eye(5, device=x.device).tril(),
    lambda x: torch.linspace(0, 1, 5, device=x.device) + torch.full((5,), 2, device=x.device),
    lambda x: torch.randn(3, device=x.device, generator=torch.Generator(device=x.device).manual_seed(1)),
    lambda x: torch.randperm(9, device=x.device).sort().values,
    lambda x: torch.zeros_like(x).copy_(X) + x.new_tensor(x.tolist()) + x.sum().item(),
    lambda x: torch.nn.functional.layer_norm(x, (4,)),
    lambda x: torch.einsum("abc,abd->cd", x, x),
]


@pytest.mark.parametrize("number", range(len(OPERATIONS)))
def test_an_operation_agrees_with_the_cpu(number):
    result = OPERATIONS[number](X.npu())
    assert result.device == torch.device("npu:0") and result.is_npu
    torch.testing.assert_close(result.cpu(), OPERATIONS[number](X.clone()))


def test_what_a_real_device_refuses_is_refused():
    x = X.to("npu:1")
    with pytest.raises(RuntimeError, match="same device"):
        x + X
    with pytest.raises(TypeError, match=r"cpu\(\)"):
        x.numpy()
    with pytest.raises(AttributeError, match=r"npuviz does not model `torch\.npu\.NPUGraph`"):
        torch.npu.NPUGraph()
    assert f"{x.sum():.1f} {x[0, 0, :1]}" == "276.0 tensor([0.], device='npu:1')"


def test_pointers_follow_views_and_new_memory_is_not_zero():
    x = torch.empty(8, 8, device="npu", dtype=torch.float16)
    assert x.isnan().all() and x[2, 1:].data_ptr() - x.data_ptr() == 34 and x.clone().data_ptr() != x.data_ptr()
    assert x.data_ptr() % 512 == 0 and torch.empty(0, device="npu").data_ptr() == 0
