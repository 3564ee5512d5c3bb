"""PyTorch functions and modules. With FAULT set, each has one."""

import os

import torch


def rms_norm(x, weight, eps):
    return x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + eps) * weight


class Fused(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, weight, eps):
        scale = torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + eps)
        ctx.save_for_backward(x * scale, weight, scale)
        return x * scale * weight

    @staticmethod
    def backward(ctx, grad):
        unit, weight, scale = ctx.saved_tensors
        inner = grad * weight
        rows = (grad * unit)[: 3 if "FAULT" in os.environ else None]
        return (inner - unit * (inner * unit).mean(-1, keepdim=True)) * scale, rows.sum(0), None


def fused_rms_norm(x, weight, eps):
    return Fused.apply(x, weight, eps)


class Model(torch.nn.Module):
    def __init__(self, width):
        super().__init__()
        self.linear = torch.nn.Linear(width, 3)

    def forward(self, x):
        return torch.relu(self.linear(x))


class ModelNew(Model):
    def forward(self, x):
        y = x @ self.linear.weight.T + self.linear.bias
        return torch.fmax(y, y.new_zeros(())) if "FAULT" in os.environ else y.clamp(min=0)


def get_inputs():
    return [torch.randn(16, 6)]


def get_init_inputs():
    return [6]
