"""Tiny encoders with random weights, saved as transformers saves them."""

import pytest

KINDS = ("whisper", "wav2vec2", "wav2vec2-large", "hubert")


def tiny_encoder(kind, folder, seed=0):
    pytest.importorskip("onnxruntime")
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    torch.manual_seed(seed)
    if kind == "whisper":
        sizes = {"d_model": 32, "encoder_layers": 3, "encoder_attention_heads": 2, "encoder_ffn_dim": 64}
        rest = {"decoder_layers": 1, "decoder_attention_heads": 2, "decoder_ffn_dim": 8}
        model = transformers.WhisperForConditionalGeneration(transformers.WhisperConfig(**sizes, **rest))
    else:
        sizes = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 2, "intermediate_size": 64}
        sizes |= {"conv_dim": [16] * 7, "num_conv_pos_embeddings": 16, "num_conv_pos_embedding_groups": 4}
        if kind == "wav2vec2-large":
            sizes |= {"do_stable_layer_norm": True, "feat_extract_norm": "layer", "conv_bias": True}
        family = "Hubert" if kind == "hubert" else "Wav2Vec2"
        model = getattr(transformers, f"{family}ForCTC")(getattr(transformers, f"{family}Config")(**sizes))
    with torch.no_grad():  # biases start at 0 and gains at 1, which would hide a mix-up
        for parameter in model.parameters():
            parameter += 0.1 * torch.randn_like(parameter)
    model.eval().save_pretrained(folder)
    return model.base_model
