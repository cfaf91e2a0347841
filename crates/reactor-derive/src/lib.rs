//! `#[derive(Data)]`, which `lindworm::reactor` re-exports.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{DataEnum, DataStruct, DeriveInput, Error, Member, Result, parse_macro_input};

/// Lets routines use a struct or an enum, by value and by field.
///
/// A struct is `#[repr(C)]`, or `#[repr(transparent)]` with one field. Each field gets a `Field`
/// constant, under its name in capitals, or `_0`, `_1` and so on.
///
/// An enum has no fields, and a representation such as `#[repr(u8)]`. Its `Field` is `DISCRIMINANT`.
#[proc_macro_derive(Data)]
pub fn derive_data(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let expanded = expand(&parse_macro_input!(input as DeriveInput));
    expanded.unwrap_or_else(Error::into_compile_error).into()
}

/// The expression for a type's layout, and its `Field` constants.
type Parts = (TokenStream, Vec<TokenStream>);

fn expand(input: &DeriveInput) -> Result<TokenStream> {
    let (name, words) = (&input.ident, representation(input)?);
    let parts = match &input.data {
        syn::Data::Struct(data) => struct_parts(data, &words),
        syn::Data::Enum(data) => enum_parts(data, &input.vis, &words),
        syn::Data::Union(_) => Err("`Data` needs a struct or an enum"),
    };
    let (layout, constants) = parts.map_err(|message| Error::new_spanned(name, message))?;
    let (parameters, arguments, bounds) = input.generics.split_for_impl();
    Ok(quote! {
        unsafe impl #parameters ::lindworm::reactor::Data for #name #arguments #bounds {
            const LAYOUT: &'static ::lindworm::reactor::Layout = #layout;
        }

        #[allow(dead_code)]
        impl #parameters #name #arguments #bounds {
            #(#constants)*
        }
    })
}

fn struct_parts(data: &DataStruct, words: &[String]) -> std::result::Result<Parts, &'static str> {
    let has = |word: &str| words.iter().any(|it| it == word);
    let is_transparent = has("transparent") && data.fields.len() == 1;
    if !is_transparent && (!has("C") || has("packed")) {
        return Err(
            "`Data` needs `#[repr(C)]` without `packed`, or `#[repr(transparent)]` and one field",
        );
    }
    let reactor = quote!(::lindworm::reactor);
    let (mut layouts, mut constants) = (Vec::new(), Vec::new());
    for (index, (field, member)) in data.fields.iter().zip(data.fields.members()).enumerate() {
        let (ty, visibility) = (&field.ty, &field.vis);
        let constant = match &member {
            Member::Named(name) => format_ident!("{}", name.unraw().to_string().to_uppercase()),
            Member::Unnamed(_) => format_ident!("_{index}"),
        };
        let doc = format!("The field `{}`, for routines.", quote!(#member));
        let place = if is_transparent {
            quote!(whole())
        } else {
            quote!(at(#index))
        };
        constants.push(quote! {
            #[doc = #doc]
            #visibility const #constant: #reactor::Field<Self, #ty> = #reactor::Field::#place;
        });
        let layout = quote!(<#ty as #reactor::Data>::LAYOUT);
        if is_transparent {
            return Ok((layout, constants));
        }
        layouts.push(quote!((::core::mem::offset_of!(Self, #member), #layout)));
    }
    Ok((
        quote!(&#reactor::Layout::structure::<Self>(&[#(#layouts),*])),
        constants,
    ))
}

fn enum_parts(
    data: &DataEnum,
    visibility: &syn::Visibility,
    words: &[String],
) -> std::result::Result<Parts, &'static str> {
    let is_plain = data.variants.iter().all(|it| it.fields.is_empty());
    let integer = match words {
        [word] if is_plain && word.starts_with(['i', 'u']) => format_ident!("{word}"),
        _ => {
            return Err(
                "`Data` needs an enum without fields, and with a representation such as `#[repr(u8)]`",
            );
        }
    };
    let reactor = quote!(::lindworm::reactor);
    let constant = quote! {
        /// The number of the variant, for routines.
        #visibility const DISCRIMINANT: #reactor::Field<Self, #integer> = #reactor::Field::whole();
    };
    Ok((quote!(<#integer as #reactor::Data>::LAYOUT), vec![constant]))
}

/// The words in the type's `repr` attributes.
fn representation(input: &DeriveInput) -> Result<Vec<String>> {
    let mut words = Vec::new();
    for attribute in input.attrs.iter().filter(|it| it.path().is_ident("repr")) {
        let tokens = attribute.meta.require_list()?.tokens.clone();
        words.extend(tokens.into_iter().map(|token| token.to_string()));
    }
    Ok(words)
}
