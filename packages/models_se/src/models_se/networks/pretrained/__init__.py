"""Networks around a Hugging Face model, which each of them holds as `backbone`."""

from models_se.networks.pretrained.base import PREFIX_ENCODERS, SHARING_DECODERS, Pretrained
from models_se.networks.pretrained.decoder import Decoder
from models_se.networks.pretrained.encoder_decoder import EncoderDecoder
from models_se.networks.pretrained.encoders import EncoderWithDecoder, PrefixEncoder

__all__ = [
    "PREFIX_ENCODERS",
    "SHARING_DECODERS",
    "Decoder",
    "EncoderDecoder",
    "EncoderWithDecoder",
    "PrefixEncoder",
    "Pretrained",
]
