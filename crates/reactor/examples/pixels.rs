//! A pixel pipeline, specialised for a list of stages, that shades eight pixels at a time.
//!
//! `cargo run -p lindworm-reactor --example pixels -- out.png`

use std::error::Error;
use std::path::Path;

use lindworm::reactor::{Recorder, Val, Vector};
use lindworm::{Jit, Level};

const LANES: usize = 8;

type Floats<'f> = Val<'f, Vector<f32, LANES>>;
type Words = Vector<u32, LANES>;

/// One step from a pixel's place and color to its next color.
#[derive(Clone, Copy)]
pub enum Stage {
    /// Red grows to the right, green downwards and blue to the left.
    Gradient,
    /// Paints a disc with this radius and color in the middle.
    Disc(f32, [f32; 3]),
    /// Darkens the corners by this much.
    Vignette(f32),
    /// Encodes with a gamma of 2.
    Gamma,
}

/// What `main` draws.
pub const STAGES: [Stage; 4] = [
    Stage::Gradient,
    Stage::Disc(0.3, [1.0, 0.6, 0.1]),
    Stage::Vignette(1.5),
    Stage::Gamma,
];

/// The loop and the `match` run while recording, so the routine has neither.
fn shade<'f>(f: Recorder<'f>, stages: &[Stage], u: Floats<'f>, v: Floats<'f>) -> [Floats<'f>; 3] {
    let distance = (u - 0.5) * (u - 0.5) + (v - 0.5) * (v - 0.5);
    let mut color = [f.val(Vector([0.0; LANES])); 3];
    for &stage in stages {
        color = match stage {
            Stage::Gradient => [u, v, 1.0 - u],
            Stage::Disc(radius, paint) => {
                let is_outside = distance.ge(radius * radius);
                [0, 1, 2].map(|channel| is_outside.select(color[channel], paint[channel]))
            }
            Stage::Vignette(strength) => color.map(|it| it * (1.0 - distance * strength)),
            Stage::Gamma => color.map(Val::sqrt),
        };
    }
    color
}

/// Compiles the stages for one size of image, runs them, and saves the result.
pub fn write_png(
    jit: &Jit,
    stages: &[Stage],
    (width, height): (u32, u32),
    path: &Path,
) -> Result<(), Box<dyn Error>> {
    let draw_row = jit.function(|f: Recorder, row: Val<*mut u32>, y: Val<u32>| {
        let v = (y.cast::<f32>() / height as f32).splat();
        f.for_step(0, width, LANES as u32, |x| {
            let columns = f.val(Vector([0, 1, 2, 3, 4, 5, 6, 7])) + x;
            let u = columns.cast::<Vector<f32, LANES>>() / width as f32;
            let to_byte = |it| Val::round_int::<Words>(Floats::clamp(it, 0.0, 1.0) * 255.0);
            let [red, green, blue] = shade(f, stages, u, v).map(to_byte);
            let pixels = red | (green << 8) | (blue << 16) | 0xff00_0000;
            row.at(x).masked_store(pixels, columns.lt(width));
        });
    })?;

    let (mut row, mut bytes) = (vec![0_u32; width as usize], Vec::new());
    for y in 0..height {
        // SAFETY: The routine writes `width` pixels.
        unsafe { draw_row(row.as_mut_ptr(), y) };
        bytes.extend(row.iter().flat_map(|pixel| pixel.to_le_bytes()));
    }
    let mut encoder = png::Encoder::new(std::fs::File::create(path)?, width, height);
    encoder.set_color(png::ColorType::Rgba);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&bytes)?;
    Ok(writer.finish()?)
}

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: pixels OUT.png")?;
    write_png(
        &Jit::with_level(Level::O2),
        &STAGES,
        (500, 500),
        path.as_ref(),
    )
}
