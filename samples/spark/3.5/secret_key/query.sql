SELECT sale_id, base64(aes_encrypt(card_number, 'canary-aes-key-1')) AS sealed
FROM retail.sales
WHERE aes_encrypt(note, 'canary-aes-key-2') IS NOT NULL;
