"""Checks for unit 14."""

from .attention import attention_forward
from .attention_gradients import attention_backward
from .embeddings import embedding_backward, embedding_forward
from .heads import merge_heads, multi_head_attention, split_heads

__all__ = [
    "attention_backward",
    "attention_forward",
    "embedding_backward",
    "embedding_forward",
    "merge_heads",
    "multi_head_attention",
    "split_heads",
]
