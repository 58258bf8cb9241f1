// Stands in for two parts of Debian 13's OpenSSL that the API client does without, and that would take a tenth of the
// size that the file may have. Debian 12's has neither.

#include <stddef.h>
#include <stdlib.h>

#define SAME_AS(function, name) extern __typeof__(function)(name) __attribute__((alias(#function)))

// AES-GCM for AVX-512. As when OpenSSL is built with an assembler that lacks it, the AES-NI code serves those CPUs too.
int ossl_vaes_vpclmulqdq_capable(void) { return 0; }

static void NeverChosen(void) { abort(); }
SAME_AS(NeverChosen, ossl_aes_gcm_init_avx512);
SAME_AS(NeverChosen, ossl_aes_gcm_setiv_avx512);
SAME_AS(NeverChosen, ossl_aes_gcm_update_aad_avx512);
SAME_AS(NeverChosen, ossl_aes_gcm_encrypt_avx512);
SAME_AS(NeverChosen, ossl_aes_gcm_decrypt_avx512);
SAME_AS(NeverChosen, ossl_aes_gcm_finalize_avx512);
SAME_AS(NeverChosen, ossl_gcm_gmult_avx512);

// zstd's compressor. TLS compresses only the certificate that it sends, and the client has none. The decompressor
// stays.
void* ZSTD_createCStream_advanced(void) { return NULL; }

static size_t ZstdError(void) { return (size_t)-1; }
SAME_AS(ZstdError, ZSTD_CStreamInSize);
SAME_AS(ZstdError, ZSTD_compress);
SAME_AS(ZstdError, ZSTD_compressStream2);
SAME_AS(ZstdError, ZSTD_endStream);
SAME_AS(ZstdError, ZSTD_flushStream);
SAME_AS(ZstdError, ZSTD_freeCStream);
SAME_AS(ZstdError, ZSTD_initCStream);
