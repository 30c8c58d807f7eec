//! Images for a model.

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;

use crate::{Error, Image, Result};

/// Once encoded, this is the 5 MiB that every provider takes.
const MAX_IMAGE_BYTES: usize = (5 << 20) / 4 * 3;

/// `None` if `bytes` are no PNG, JPEG, GIF or WebP.
pub fn image(bytes: &[u8]) -> Result<Option<Image>> {
    let Some(media_type) = media_type(bytes) else { return Ok(None) };
    if bytes.len() > MAX_IMAGE_BYTES {
        return Err(Error::Image(format!("scale it down to {} KiB", MAX_IMAGE_BYTES >> 10)));
    }
    Ok(Some(Image { media_type: media_type.to_owned(), base64: BASE64.encode(bytes) }))
}

pub(crate) fn data_url(image: &Image) -> String {
    format!("data:{};base64,{}", image.media_type, image.base64)
}

fn media_type(bytes: &[u8]) -> Option<&'static str> {
    Some(match bytes {
        [0x89, b'P', b'N', b'G', ..] => "image/png",
        [0xff, 0xd8, 0xff, ..] => "image/jpeg",
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => "image/gif",
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => "image/webp",
        _ => return None,
    })
}
