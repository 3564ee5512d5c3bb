import torch


def relu(x):
    return torch.relu(x)


def doubled_softplus(x):
    return 2 * torch.logaddexp(x, torch.zeros_like(x))


def total(x):
    return x.sum()


def matmul(a, b):
    return a @ b[: a.shape[1]]
